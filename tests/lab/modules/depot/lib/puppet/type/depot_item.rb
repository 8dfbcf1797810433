# frozen_string_literal: true

require_relative '../../puppet_x/depot'

Puppet::Type.newtype(:depot_item) do
  @doc = 'An entry in a ledger.'

  ensurable
  newparam(:name, namevar: true)

  newproperty(:count) do
    validate { |value| raise ArgumentError, "#{value} is no count" unless /\A\d+\z/ =~ value.to_s }
    munge { |value| Integer(value) }
  end

  newproperty(:labels, array_matching: :all) do
    def insync?(current)
      Array(current).sort == should.sort
    end
  end

  newproperty(:token) { desc 'Hidden if the manifest makes it Sensitive.' }
  newproperty(:pin) { sensitive true }
  newparam(:needs) { desc 'A path that must exist before the run begins.' }

  def pre_run_check
    return if self[:needs].nil? || File.exist?(self[:needs])

    raise Puppet::Error, "the depot lacks #{self[:needs]}"
  end

  def refresh
    PuppetX::Depot.journal('refresh', ref)
  end
end
