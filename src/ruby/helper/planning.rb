# frozen_string_literal: true

module Poppet
  # What poppet asks of a resource before the run. Each public method answers a request.
  class Planning
    # What a reference to this title would name, going by the type's title patterns.
    # @rbs (Hash[String, untyped]) -> String?
    def self.identify(request)
      identity(Puppet::Resource.new(request['type_name'], request['title']).uniqueness_key)
    rescue Puppet::Error
      nil
    end

    # @rbs (Array[untyped]) -> String?
    def self.identity(key)
      Wire.text(key.size == 1 ? key.first : key.inspect) if key.any?
    end

    # @rbs (Mirror, Changes) -> void
    def initialize(mirror, changes)
      @mirror = mirror
      @changes = changes
    end

    # @rbs (Hash[String, untyped]) -> Hash[Symbol, untyped]
    def declare(request)
      data = request['declaration']
      former = @mirror.resource_at(data['reference'])
      resource = @changes.watching(former) { @mirror.own(data).resource }
      { is_noop: Wire.flag(resource.instance_variable_get(:@noop)),
        refreshes_itself: Wire.flag(resource.self_refresh?),
        follows_generated: Wire.flag(resource.depthfirst?),
        identity: (Planning.identity(resource.uniqueness_key) if resource.isomorphic?) }
    end

    # @rbs (Mirror::Entry, Hash[String, untyped]) -> Array[Hash[Symbol, untyped]]
    def generate(entry, _request)
      resource = entry.resource
      made = resource.respond_to?(:generate) ? [resource.generate].flatten.compact : []
      @changes.declare(made | @mirror.take_strays, entry.container)
    end

    # Checks the resource against the whole catalog. It gives its relationships, and any resources
    # that the check added.
    # @rbs (Mirror::Entry, Hash[String, untyped]) -> Hash[Symbol, untyped]
    def prepare(entry, _request)
      @changes.note_edits_in_place unless @has_prepared
      @has_prepared = true
      entry.resource.pre_run_check
      { relations: relations(entry.resource), added: @changes.declare(@mirror.take_strays, nil) }
    end

    private

    # @rbs (Puppet::Type) -> Array[Array[String]]
    def relations(resource)
      %i[require subscribe before notify].flat_map do |kind|
        edges = resource.send("auto#{kind}", @mirror.catalog)
        automatic = edges.flat_map { |edge| [edge.source, edge.target] }
        others = [resource.parameter(kind)&.value, automatic].flatten.compact - [resource]
        others.grep_v(Puppet::Pops::Evaluator::DeferredValue).map do |other|
          [kind, @mirror.reference_of(other)]
        end
      end
    end
  end
end
