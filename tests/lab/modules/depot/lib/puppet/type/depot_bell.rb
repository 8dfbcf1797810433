# frozen_string_literal: true

require_relative '../../puppet_x/depot'

Puppet::Type.newtype(:depot_bell, self_refresh: true) do
  @doc = 'A file that is refreshed by its own change.'

  newparam(:path, namevar: true)

  newproperty(:tone) do
    def retrieve
      File.exist?(resource[:path]) ? File.read(resource[:path]) : :absent
    end

    def sync
      File.write(resource[:path], should)
    end
  end

  def refresh
    raise Puppet::Error, 'the bell is cracked' if self[:tone] == 'cracked'

    PuppetX::Depot.journal('refresh', ref)
  end
end
