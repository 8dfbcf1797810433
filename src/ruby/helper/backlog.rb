# frozen_string_literal: true

module Poppet
  # The resources that Ruby has been sent and has not made yet. Loading a type such as package, with
  # all its providers, costs more than all else that a helper does, so a type's resources are made
  # only when the site's code looks for one of them, or at the catalog as a whole.
  class Backlog
    WHOLE_VIEWS = %i[resource_keys edges each_edge to_a size downstream_from_vertex
                     direct_dependents_of].freeze
    LISTS = %i[resources vertices].freeze

    # The block makes one resource, and puts it in the catalog.
    # @rbs (Puppet::Resource::Catalog) { (Hash[String, untyped]) -> void } -> void
    def initialize(catalog, &make)
      @make = make
      @held = {}
      @released = {}
      @places = {}
      catalog.singleton_class.prepend(lookups, views)
    end

    # Makes it at once if its type is in use.
    # @rbs (Hash[String, untyped]) -> void
    def take(data)
      @places[data['reference']] ||= @places.size
      type = data['type'].downcase
      release(type) if data['is_container'] || data['is_owned'] || @is_wholly_released
      @released[type] ? @make.call(data) : (@held[type] ||= []) << data
    end

    # `type` is a type, its name or a reference.
    # @rbs (untyped) -> void
    def release(type)
      name = (type.is_a?(Class) ? type.name : type).to_s[/\A[^\[]*/].delete_prefix('::').downcase
      @released[name] = true
      @held.delete(name)&.each(&@make)
    end

    # @rbs () -> void
    def release_all
      @is_wholly_released = true
      release(@held.keys.first) until @held.empty?
    end

    # In poppet's order, whichever were made first. Any that it does not have come last.
    # @rbs (Array[Puppet::Type]) -> Array[Puppet::Type]
    def in_order(resources)
      resources.sort_by.with_index { |it, index| @places.fetch(it.ref, @places.size + index) }
    end

    private

    # @rbs () -> Module
    def lookups
      backlog = self
      Module.new do
        define_method(:resource) do |type, title = nil|
          backlog.release(type)
          super(type, title)
        end
        define_method(:add_resource) do |*resources|
          resources.each { |resource| backlog.release(resource.ref) }
          super(*resources)
        end
      end
    end

    # @rbs () -> Module
    def views
      backlog = self
      Module.new do
        (WHOLE_VIEWS + LISTS).each do |name|
          define_method(name) do |*arguments, &block|
            backlog.release_all
            result = super(*arguments, &block)
            LISTS.include?(name) ? backlog.in_order(result) : result
          end
        end
        # A resource's containers are always there.
        define_method(:adjacent) do |vertex, options = {}|
          backlog.release_all unless options[:direction] == :in
          super(vertex, options)
        end
      end
    end
  end
end
