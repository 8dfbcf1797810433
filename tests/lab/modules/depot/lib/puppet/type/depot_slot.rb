# frozen_string_literal: true

require_relative '../../puppet_x/depot'

Puppet::Type.newtype(:depot_slot) do
  @doc = 'A place that an aisle and a shelf name together.'

  def self.title_patterns
    [[/\A(\w+):(\w+)\z/, [[:aisle], [:shelf]]], [/\A(.+)\z/, [[:shelf]]]]
  end

  newparam(:aisle, namevar: true)
  newparam(:shelf, namevar: true)

  newproperty(:holds) do
    def file
      "/w/slot-#{resource[:aisle]}-#{resource[:shelf]}"
    end

    def retrieve
      File.exist?(file) ? File.read(file) : :absent
    end

    def sync
      PuppetX::Depot.journal('fill', resource.ref)
      File.write(file, should)
    end
  end

  newparam(:after_file)
  newparam(:before_exec)
  newparam(:tells_exec)
  newparam(:watches_file)
  autorequire(:file) { self[:after_file] }
  autobefore(:exec) { self[:before_exec] }
  autonotify(:exec) { self[:tells_exec] }
  autosubscribe(:file) { self[:watches_file] }

  def name
    "#{self[:aisle]}:#{self[:shelf]}"
  end

  def refresh
    PuppetX::Depot.journal('refresh', ref)
  end
end
