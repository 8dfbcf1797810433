# frozen_string_literal: true

module Poppet
  # Types, apart from any catalog. Each public method answers a request.
  class Types
    # @rbs (Hash[String, untyped]) -> Array[String]
    def list_types(_request)
      environment = Puppet.lookup(:current_environment)
      Puppet::Type.typeloader.files_to_load(environment).each do |file|
        name = File.basename(file, '.rb')
        # A module may have required it already, and a type cannot be defined twice.
        Puppet::Type.typeloader.load(name, environment) unless defined_types.include?(name)
      end
      defined_types - %w[component whit]
    end

    # @rbs (Hash[String, untyped]) -> Hash[Symbol, untyped]?
    def describe_type(request)
      type = Puppet::Type.type(request['type_name'])
      return unless type

      attributes = (type.validproperties + type.parameters).map do |name|
        is_property = type.attrtype(name) == :property
        { name: name, is_property: is_property, doc: doc(type.attrclass(name)) }
      end
      { doc: doc(type), attributes: attributes, is_refreshable: type.method_defined?(:refresh),
        providers: type.providers.sort.map { |name| [name, doc(type.provider(name))] } }
    end

    # One resource or all of a type, as `puppet resource` shows them.
    # @rbs (Hash[String, untyped]) -> Array[Hash[Symbol, untyped]]
    def show_resources(request)
      key = request.values_at('type_name', 'title').join('/')
      finder = Puppet::Resource.indirection
      found = request['title'] ? [finder.find(key)] : finder.search(key, {})
      found.map do |resource|
        { reference: "#{request['type_name']}[#{Wire.text(resource.title)}]",
          parameters: shown(resource).map { |name, value| [name, Wire.encode(value)] } }
      end
    end

    private

    # @rbs () -> Array[String]
    def defined_types
      names = []
      Puppet::Type.eachtype { |type| names << type.name.to_s }
      names
    end

    # The Resource API has a class of its own for this.
    # @rbs (untyped) -> Hash[Symbol, untyped]
    def shown(resource)
      return resource.values.slice(*resource.filtered_keys) unless resource.is_a?(Puppet::Resource)

      resource.prune_parameters(parameters_to_include: [:provider]).parameters
    end

    # @rbs (untyped) -> String
    def doc(documented)
      Wire.text(documented.doc).strip.gsub(/^[ \t]+$/, '')
    end
  end
end
