# frozen_string_literal: true

Puppet::Type.type(:unruly).provide(:plain) do
  # @rbs () -> Array[String]
  def self.late
    @late ||= []
  end

  # @rbs () -> void
  def self.post_resource_eval
    late.each { |path| File.write(path, '') }
  end

  # @rbs () -> bool
  def exists?
    File.exist?("/w/#{name}")
  end

  # @rbs () -> String?
  def token
    resource[:token]
  end

  # @rbs () -> void
  def create
    instance_eval(resource[:code].to_s)
    resource[:late] ? self.class.late << "/w/#{name}" : File.write("/w/#{name}", '')
  end
end
