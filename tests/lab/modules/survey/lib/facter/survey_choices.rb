# frozen_string_literal: true

Facter.add(:survey_confined) do
  confine kernel: 'windows'
  setcode { 'windows' }
end

Facter.add(:survey_confined) do
  confine kernel: %w[sunos linux]
  confine(:os) { |os| os['family'] == 'Debian' }
  setcode { 'debian' }
end

Facter.add(:survey_unsuitable) do
  confine { File.exist?('/w/suitable') }
  setcode { 'suitable' }
end

{ 10 => 'light', 300 => nil, 200 => 'heavy' }.each do |weight, value|
  Facter.add(:survey_weighted) do
    has_weight weight
    setcode { value }
  end
end

Facter.add(:survey_raises) { setcode { raise 'the surveyor is out' } }
