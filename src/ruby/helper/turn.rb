# frozen_string_literal: true

module Poppet
  # The steps of a resource's turn. poppet decides which to take, and makes the events. Each public
  # method answers a request.
  class Turn
    # The resource cannot be looked at, since its provider could not prefetch.
    class Unprepared < StandardError; end

    # @rbs (Mirror, Changes) -> void
    def initialize(mirror, changes)
      @mirror = mirror
      @changes = changes
      # Providers whose prefetch has been called, and those of them where it failed.
      @prefetched = []
      @unprepared = []
      @concluding = []
    end

    # @rbs (Mirror::Entry, Hash[String, untyped]) -> String?
    def choose_provider(entry, _request)
      resource = entry.resource
      return resource.provider&.class&.name&.to_s if resource.suitable?
      raise "Could not find a suitable provider for #{resource.type}" unless resource.provider

      raise "Provider #{resource.provider.class.name} is not functional on this host"
    end

    # Each with the index of the one that it must follow, if any.
    # @rbs (Mirror::Entry, Hash[String, untyped]) -> Array[untyped]
    def expand(entry, _request)
      resource = entry.resource
      prefetch(entry)
      made = resource.respond_to?(:eval_generate) ? [resource.eval_generate].flatten.compact : []
      made |= @mirror.take_strays
      declarations = @changes.declare(made, entry.container)
      made.each do |it|
        @mirror.entry_of(it)&.prefetched ||= @prefetched.include?(it.provider.class)
      end
      places = made.each_with_index.to_h { |it, place| [it.name, place] }
      parents = made.map { |it| places.values_at(*(it.ancestors - [it.name])).compact.first }
      declarations.zip(parents)
    end

    # @rbs (Mirror::Entry, Hash[String, untyped]) -> Array[Hash[Symbol, untyped]]
    def observe(entry, _request)
      resource = entry.resource
      prefetch(entry)
      entry.current = resource.retrieve_resource.to_hash
      ([resource.property(:ensure)].compact | resource.properties).map do |property|
        { name: property.name, is: Wire.encode(entry.current[property.name]),
          is_sensitive: Wire.flag(property.sensitive), wish: wish(property) }
      end
    end

    # Some types work out what they want only now, so the wish is sent again.
    # @rbs (Mirror::Entry, Hash[String, untyped]) -> Hash[Symbol, untyped]
    def compare(entry, request)
      property, current = property_of(entry, request)
      matters = property.name == :ensure || entry.resource.present?(entry.current)
      is_in_sync = !matters || !property.should || property.safe_insync?(current)
      return { wish: wish(property) } if is_in_sync

      event = property.event
      change = { event_name: event.name, absorbs_refresh: Wire.flag(event.invalidate_refreshes) }
      { wish: wish(property), change: change }
    end

    # @rbs (Mirror::Entry, Hash[String, untyped]) -> Hash[Symbol, untyped]
    def sync(entry, request)
      property, current = property_of(entry, request)
      raise 'it was made noop only after its turn had begun' if entry.resource.noop?

      property.sync
      message = Wire.text(property.change_to_s(current, property.should)) unless property.sensitive
      { message: message, is_unfinished: @concluding.include?(entry.resource.provider.class) }
    end

    # @rbs (Mirror::Entry, Hash[String, untyped]) -> nil
    def flush(entry, _request)
      entry.resource.flush if entry.resource.respond_to?(:flush)
      nil
    end

    # @rbs (Mirror::Entry, Hash[String, untyped]) -> nil
    def refresh(entry, _request)
      prefetch(entry)
      entry.resource.refresh if entry.resource.respond_to?(:refresh)
      nil
    end

    # @rbs (Mirror::Entry, Hash[String, untyped]) -> bool
    def check_drift(entry, request)
      property, current = property_of(entry, request)
      former = Wire.decode(request['former'])
      Wire.flag(property.idempotent? && property.insync_values?(former, current) == false)
    end

    # @rbs (Mirror::Entry, Hash[String, untyped]) -> String
    def show_is(entry, request)
      property, current = property_of(entry, request)
      shown = request['recorded'].nil? ? current : Wire.decode(request['recorded'])
      Wire.text(property.is_to_s(shown))
    end

    # @rbs (Mirror::Entry, Hash[String, untyped]) -> String
    def show_should(entry, request)
      property, = property_of(entry, request)
      Wire.text(property.should_to_s(property.should))
    end

    # @rbs (Mirror::Entry, Hash[String, untyped]) -> String
    def show_change(entry, request)
      property, current = property_of(entry, request)
      Wire.text(property.change_to_s(current, property.should))
    end

    # Lets each provider write what it gathered, and gives the failures.
    # @rbs () -> Array[String]
    def conclude
      @concluding.slice!(0..).filter_map do |provider|
        provider.post_resource_eval
        nil
      rescue StandardError, ScriptError => e
        Wire.text("post_resource_eval failed for provider #{provider}: #{e.message}")
      end
    end

    private

    # @rbs (Mirror::Entry, Hash[String, untyped]) -> [Puppet::Property, untyped]
    def property_of(entry, request)
      name = request['property'].to_sym
      [entry.resource.parameter(name), entry.current[name]]
    end

    # Puppet leaves a property alone whose value is false, as it does an unset one.
    # @rbs (Puppet::Property) -> Hash[Symbol, untyped]
    def wish(property)
      { should: Wire.encode(property.should || nil),
        stored: Wire.encode(property.instance_variable_get(:@should)) }
    end

    # @rbs (Mirror::Entry) -> void
    def prefetch(entry)
      provider = entry.resource.provider.class
      @concluding |= [provider] if provider.respond_to?(:post_resource_eval)
      return unless provider.respond_to?(:prefetch)

      prefetch_all(entry, provider) unless entry.prefetched || @unprepared.include?(provider)
      return unless @unprepared.include?(provider)

      raise Unprepared, "Prefetch failed for #{entry.resource.type} provider '#{provider.name}'"
    end

    # @rbs (Mirror::Entry, Class) -> void
    def prefetch_all(first, provider)
      @prefetched |= [provider]
      type = first.resource.class
      entries = (@mirror.listed + [first]).select { |it| it.resource.instance_of?(type) }
      entries.reject! { |it| it.stub || it.prefetched }
      if provider == type.defaultprovider
        entries.each { |it| it.resource.provider ||= provider.name }
      end
      entries.select! { |it| it.resource.provider.instance_of?(provider) }
      entries.each { |it| it.prefetched = true }
      provider.prefetch(entries.to_h { |it| [it.resource.name, it.resource] })
    rescue StandardError, ScriptError => e
      Puppet.err("Could not prefetch #{type.name} provider '#{provider.name}': #{e.message}")
      @unprepared << provider
    end
  end
end
