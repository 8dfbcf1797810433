# frozen_string_literal: true

require 'json'
require_relative '../../../puppet_x/depot'

Puppet::Type.type(:depot_item).provide(:ledger) do
  desc 'Gathers changes in memory, and writes its one file when the run ends.'

  defaultfor kernel: 'Linux'
  mk_resource_methods

  class << self
    def path
      '/w/ledger'
    end

    def entries
      @entries ||= File.exist?(path) ? JSON.parse(File.read(path), symbolize_names: true) : {}
    end

    def instances
      entries.map { |key, values| new(values.merge(name: key.to_s, ensure: :present)) }
    end

    def prefetch(resources)
      PuppetX::Depot.journal('prefetch', name, *resources.keys.sort)
      instances.each { |found| resources[found.name]&.provider = found }
    end

    def post_resource_eval
      PuppetX::Depot.journal('post_resource_eval', name)
      File.write(path, JSON.generate(entries.sort.to_h))
    end
  end

  def exists?
    @property_hash[:ensure] == :present
  end

  def create
    @property_hash.update(resource.to_hash, { ensure: :present })
  end

  def destroy
    @property_hash.update(ensure: :absent)
  end

  def flush
    PuppetX::Depot.journal('flush', resource[:name])
    key = resource[:name].to_sym
    return self.class.entries.delete(key) unless exists?

    self.class.entries[key] = @property_hash.slice(:count, :labels, :token, :pin)
  end
end
