# frozen_string_literal: true

module Poppet
  # What the site's code does to the catalog: parameters that it sets on other resources, and
  # resources that it makes. poppet applies the catalog, so it must hear of both.
  class Changes
    class << self
      # @rbs () -> Changes?
      attr_accessor :current

      # A resource's parameters as they were given, before its type munged them.
      # @rbs (Puppet::Type) -> Hash[Symbol, untyped]
      def given(resource)
        resource.instance_variable_get(:@poppet_given) || {}
      end

      # @rbs (Puppet::Type, Symbol, untyped) -> void
      def note(resource, name, value)
        return unless resource.instance_variable_defined?(:@poppet_given)

        given(resource)[name] = value
        current&.note(resource, name)
      end

      # Whether it was given another resource's Deferred, which is still for poppet to resolve.
      # @rbs (Puppet::Type, String) -> bool
      def waits?(resource, name)
        given(resource)[name.to_sym].respond_to?(:poppet_calls)
      end

      # Of its parameters that can be changed in place.
      # @rbs (Puppet::Type) -> Hash[Symbol, Integer]
      def sizes(resource)
        parameters = resource.parameters.reject { |_, it| it.is_a?(Puppet::Property) }
        values = parameters.transform_values(&:value)
        values.select { |_, it| it.is_a?(Array) || it.is_a?(Hash) }.transform_values(&:size)
      end

      # @rbs () -> void
      def install
        Puppet::Type.prepend(TypeHooks)
        Puppet::Parameter.prepend(ParameterHook)
        Puppet::Property.prepend(PropertyHook)
      end
    end

    # Defaults are set before the end of #initialize, and so do not count as given.
    module TypeHooks
      # @rbs (untyped) -> void
      def initialize(resource)
        super
        @poppet_given = original_parameters.dup
      end

      # @rbs (bool) -> void
      def noop=(value)
        super
        Changes.note(self, :noop, value)
      end

      # @rbs (Symbol | String) -> void
      def delete(name)
        Changes.note(self, name.to_sym, nil) if parameter(name.to_sym)
        super
      end
    end

    # `resource[name] = value` ends here for a parameter.
    module ParameterHook
      # @rbs (untyped) -> void
      def value=(value)
        super
        Changes.note(resource, name, value)
      end
    end

    # And here for a property.
    module PropertyHook
      # @rbs (untyped) -> void
      def should=(value)
        super
        Changes.note(resource, name, value)
      end
    end

    # @rbs (Mirror) -> void
    def initialize(mirror)
      @mirror = mirror
      @amended = {}.compare_by_identity
      Changes.current = self
    end

    # Only the site's code is watched. `resource` is the one at hand, if it exists yet.
    # @rbs [T] (Puppet::Type?) { () -> T } -> T
    def watching(resource)
      @is_watching = true
      @at_hand = resource
      yield
    ensure
      @is_watching = false
    end

    # What a resource sets on itself is its own affair, but for noop, which poppet decides by.
    # @rbs (Puppet::Type, Symbol) -> void
    def note(resource, name)
      entry = @mirror.entry_of(resource)
      return unless @is_watching && entry&.listed
      return if resource.equal?(@at_hand) && name != :noop

      entry.sent = entry.sent.merge(name.to_s => Mirror::SET_HERE)
      (@amended[resource] ||= []) << name
    end

    # `other[:before] << resource` passes no hook.
    # @rbs () -> void
    def note_edits_in_place
      @mirror.listed.reject(&:owned).each do |entry|
        Changes.sizes(entry.resource).each do |name, size|
          next if entry.sizes.fetch(name, size) == size

          Changes.note(entry.resource, name, entry.resource.parameter(name).value)
        end
      end
    end

    # @rbs () -> Array[Hash[Symbol, untyped]]
    def take_amendments
      amendments = @amended.map { |resource, names| describe(resource, names) }
      @amended.clear
      amendments
    end

    # What a type made. One that poppet's catalog has already is only named.
    # @rbs (Array[Puppet::Type], Puppet::Type?) -> Array[Hash[Symbol, untyped]]
    def declare(made, container)
      made.map do |resource|
        twin = @mirror.twin_of(resource)
        next describe(twin, []) if twin

        describe(@mirror.adopt(resource, container).resource, Changes.given(resource).keys)
      end
    end

    private

    # @rbs (Puppet::Type, Array[Symbol]) -> Hash[Symbol, untyped]
    def describe(resource, names)
      parameters = Changes.given(resource).slice(*names)
      { reference: @mirror.reference_of(resource), tags: resource.tags.to_a,
        parameters: parameters.map { |name, value| [name, Wire.encode(value)] },
        sensitive: names.select { |name| resource.parameter(name)&.sensitive } }
    end
  end
end
