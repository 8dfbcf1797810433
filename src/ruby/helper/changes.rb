# frozen_string_literal: true

module Poppet
  # What the site's code does to the catalog: parameters that it sets on other resources, and
  # resources that it makes. poppet applies the catalog, so it must hear of both.
  class Changes
    RELATIONSHIPS = %i[require subscribe before notify].freeze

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

    # Only the site's code is watched. What a resource sets on itself is its own affair.
    # @rbs [T] (Puppet::Type) { () -> T } -> T
    def watching(resource)
      @at_hand = resource
      yield
    ensure
      @at_hand = nil
    end

    # @rbs (Puppet::Type, Symbol) -> void
    def note(resource, name)
      entry = @mirror.entry_of(resource)
      return if @at_hand.nil? || resource.equal?(@at_hand) || !entry&.listed

      entry.sent = entry.sent.merge(name.to_s => Mirror::SET_HERE)
      (@amended[resource] ||= []) << name
    end

    # `other[:before] << resource` passes no hook.
    # @rbs () -> void
    def note_relationships
      @mirror.listed.reject(&:owned).each do |entry|
        resource = entry.resource
        RELATIONSHIPS.each do |name|
          now = resource.parameter(name)&.value
          given = [Changes.given(resource)[name]].flatten.compact
          Changes.note(resource, name, now) if now.is_a?(Array) && now.size > given.size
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
    # @rbs (Array[Puppet::Type], Mirror::Entry) -> Array[Hash[Symbol, untyped]]
    def declare(made, maker)
      made.map do |resource|
        twin = @mirror.twin_of(resource)
        next describe(twin, []) if twin

        describe(@mirror.adopt(resource, maker).resource, Changes.given(resource).keys)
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
