# frozen_string_literal: true

require_relative '../../../puppet_x/depot'

Puppet::Type.type(:depot_item).provide(:jammed) do
  desc 'Cannot prefetch while /w/jam exists.'

  def self.instances
    []
  end

  def self.prefetch(_resources)
    PuppetX::Depot.journal('prefetch', name)
    raise Puppet::Error, 'the door is jammed' if File.exist?('/w/jam')
  end

  def exists?
    File.exist?("/w/item-#{resource[:name]}")
  end

  def create
    File.write("/w/item-#{resource[:name]}", '')
  end
end
