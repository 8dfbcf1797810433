# frozen_string_literal: true

require 'puppet_x/survey'

Facter.add(:survey_aggregate, type: :aggregate) do
  chunk(:first) { { 'disks' => ['a'], 'sizes' => { 'a' => 1 } } }
  chunk(:second, require: :first) { |first| { 'disks' => ['b'], 'tally' => first['disks'].size } }
end

Facter.add(:survey_typed) { setcode { [1, 2.5, false, 'café', { 'nested' => [] }] } }
Facter.add(:survey_library) { setcode { PuppetX::Survey.rack } }
Facter.add(:survey_command) { setcode 'echo from a command' }
Facter.add(:survey_settings) { setcode { [Puppet[:server], Puppet[:vardir], Puppet[:keylength]] } }

Facter.add(:survey_sees) do
  setcode do
    puts 'a fact may print'
    names = %w[survey_site survey_synced survey_weighted networking.hostname]
    names.map { |name| Facter.value(name) }
  end
end
