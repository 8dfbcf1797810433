# frozen_string_literal: true

module Poppet
  # Ruby's copy of poppet's catalog. Types look all through it, so it has every resource, though
  # only those that are `owned` are ever applied here.
  class Mirror
    # `sent` has each parameter as poppet last sent it, or SET_HERE. `listed` is true once poppet's
    # catalog has the resource, and `stub` if Ruby would take nothing but its title.
    Entry = Struct.new(:reference, :resource, :sent, :owned, :listed, :stub, :container, :finished,
                       :sizes, :prefetched, :current, keyword_init: true)
    SET_HERE = :set_here

    # @rbs () -> Puppet::Resource::Catalog
    attr_reader :catalog

    # @rbs (Library) -> void
    def initialize(library)
      @library = library
      environment = Puppet.lookup(:current_environment)
      @catalog = Puppet::Resource::Catalog.new(Puppet[:node_name_value], environment)
      @entries = {}
      @by_resource = {}.compare_by_identity
      @backlog = Backlog.new(catalog) { |data| list(data) }
      # References, by member.
      @containers = Hash.new { |all, member| all[member] = [] }
      @added = []
      @removed = []
      watch(:add_resource, @added)
      watch(:remove_resource, @removed)
    end

    # @rbs (String) -> Puppet::Type?
    def resource_at(reference)
      @entries[reference]&.resource
    end

    # @rbs (String) -> Entry
    def fetch(reference)
      @entries.fetch(reference)
    end

    # @rbs (Puppet::Type) -> Entry?
    def entry_of(resource)
      @by_resource[resource]
    end

    # As poppet knows it, since a type may give its resource another title.
    # @rbs (Puppet::Type | Puppet::Resource | String) -> String
    def reference_of(resource)
      return entry_of(resource).reference if entry_of(resource)

      Wire.text(resource.respond_to?(:ref) ? resource.ref : resource)
    end

    # The resource that poppet has already, of which this one would be a duplicate.
    # @rbs (Puppet::Type) -> Puppet::Type?
    def twin_of(resource)
      names = [resource.title]
      names << resource.name if resource.isomorphic? && resource.uniqueness_key.size == 1
      found = names.map { |name| catalog.resource(resource.type.to_s, name.to_s) }
      found.find { |it| entry_of(it) }
    end

    # The type's own checks, which wait until the catalog is whole.
    # @rbs (Entry) -> void
    def finish(entry)
      entry.resource.finish unless entry.finished
      entry.finished = true
    end

    # Of those that have been made.
    # @rbs () -> Array[Entry]
    def listed
      @entries.values.select(&:listed)
    end

    # Takes in what poppet's catalog has gained.
    # @rbs (Hash[String, untyped]) -> void
    def extend_with(request)
      classes = request['resources'].select { |it| it['type'] == 'Class' }
      catalog.add_class(*(classes.map { |it| it['title'].downcase } - ['main']))
      request['resources'].each { |data| @backlog.take(data) }
      request['edges'].each do |container, member|
        @containers[member] << container
        contain(@entries[member]) if @entries[member]&.listed
      end
    end

    # Makes a resource ours to apply, with these parameters. It raises if they are not valid.
    # @rbs (Hash[String, untyped]) -> Entry
    def own(data)
      @backlog.release(data['type'])
      entry = @entries[data['reference']]
      if entry.nil? || entry.stub
        entry = replace(entry, data)
      else
        update(entry, data)
      end
      entry.owned = true
      entry
    end

    # For a resource that the site's code made. poppet is told of it, and will then list it.
    # @rbs (Puppet::Type, Puppet::Type?) -> Entry
    def adopt(resource, container)
      sent = Changes.given(resource).to_h { |name, _| [name.to_s, SET_HERE] }
      resource.catalog = catalog
      entry = Entry.new(resource: resource, sent: sent, container: container)
      enter(Wire.text(resource.ref), entry)
    end

    # Those that the site's code put in the catalog itself, as some types do instead of generating.
    # @rbs () -> Array[Puppet::Type]
    def take_strays
      @added.slice!(0..).reject { |resource| entry_of(resource) }
    end

    # The references of those that the site's code took out of the catalog.
    # @rbs () -> Array[String]
    def take_removals
      entries = @removed.slice!(0..).filter_map { |resource| entry_of(resource) }
      entries.select { |entry| entry.listed && !entry.stub }.map(&:reference)
    end

    private

    # @rbs (Symbol, Array[Puppet::Type]) -> void
    def watch(method, seen)
      catalog.define_singleton_method(method) do |*resources|
        super(*resources).tap { seen.concat(resources) }
      end
    end

    # @rbs (Hash[String, untyped]) -> void
    def list(data)
      entry = @entries[data['reference']] || @library.muted { copy(data) }
      return unless entry

      entry.owned ||= data['is_owned']
      entry.listed = true
      add(entry.resource)
      contain(entry)
    end

    # @rbs (Entry) -> void
    def contain(entry)
      containers = @containers[entry.reference].filter_map { |it| @entries[it]&.resource }
      entry.container ||= containers.first
      ([entry.container] | containers).compact.each do |container|
        catalog.add_edge(container, entry.resource) unless catalog.edge?(container, entry.resource)
      end
    end

    # poppet has dealt with duplicates by its own rules, which Ruby's must not overrule.
    # @rbs (Puppet::Type) -> void
    def add(resource)
      catalog.add_resource(resource) unless catalog.vertex?(resource)
    rescue ArgumentError, Puppet::Error => e
      Puppet.debug("#{resource} is not in Ruby's copy of the catalog: #{e.message}")
    end

    # Ruby may lack a type or a value that poppet has, and that must not stop what it can do. Then
    # the resource is there with no parameters, or else as an empty container of its name.
    # @rbs (Hash[String, untyped]) -> Entry?
    def copy(data)
      bare = data.merge('parameters' => {}, 'deferred' => {}, 'sensitive' => [], 'concealed' => [])
      try_copy(data, stub: false) ||
        try_copy(bare, stub: true) ||
        try_copy(bare.merge('is_container' => true), stub: true)
    end

    # @rbs (Hash[String, untyped], stub: bool) -> Entry?
    def try_copy(data, stub:)
      resource = Build.resource(data, catalog)
      enter(data['reference'], Entry.new(resource: resource, sent: data['parameters'], stub: stub))
    rescue StandardError, ScriptError
      nil
    end

    # @rbs (Entry?, Hash[String, untyped]) -> Entry
    def replace(old, data)
      entry = Entry.new(resource: Build.resource(data, catalog), sent: data['parameters'])
      enter(data['reference'], entry)
      return entry unless old

      catalog.remove_resource(old.resource)
      entry.listed = true
      add(entry.resource)
      entry.container = old.container
      contain(entry)
      entry
    end

    # @rbs (String, Entry) -> Entry
    def enter(reference, entry)
      entry.reference = reference
      entry.sizes = Changes.sizes(entry.resource)
      @entries[reference] = @by_resource[entry.resource] = entry
    end

    # @rbs (Entry, Hash[String, untyped]) -> void
    def update(entry, data)
      resource = entry.resource
      settled = entry.sent.select { |name, it| it == SET_HERE && !Changes.waits?(resource, name) }
      news = data['parameters'].reject { |name, _| settled.key?(name) }
      changed = news.reject { |name, value| entry.sent[name] == value }
      entry.sent = entry.sent.merge(changed)
      changed.each { |name, value| resource[name] = Build.without_binary(Wire.decode(value)) }
      waiting = resource.parameters.select do |_, parameter|
        parameter.value.is_a?(Puppet::Pops::Evaluator::DeferredValue)
      end
      resolved_to_undef = waiting.reject { |name, _| data['deferred'].include?(name.to_s) }
      resolved_to_undef.each_key { |name| resource.delete(name) }
      mark_secrets(resource, data, changed.keys)
      resource.validate_resource unless changed.empty? && resolved_to_undef.empty?
    end

    # Puppet warns of a parameter that it cannot hide, so it is told only of those that are new.
    # @rbs (Puppet::Type, Hash[String, untyped], Array[String]) -> void
    def mark_secrets(resource, data, changed)
      Build.conceal(resource, (data['sensitive'] + data['concealed']) & changed)
      data['sensitive'].each { |name| resource.property(name)&.sensitive = true }
    end
  end
end
