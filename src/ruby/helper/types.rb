# frozen_string_literal: true

module Poppet
  # Types, apart from any catalog. Each public method answers a request.
  class Types
    # @rbs (Hash[String, untyped]) -> Array[String]
    def list_types(_request)
      Puppet::Type.loadall
      names = []
      Puppet::Type.eachtype { |type| names << type.name.to_s }
      names - %w[component whit]
    end

    # @rbs (Hash[String, untyped]) -> Hash[Symbol, untyped]?
    def describe_type(request)
      type = Puppet::Type.type(request['type_name'])
      return unless type

      attributes = (type.validproperties + type.parameters).map do |name|
        { name: name, is_property: type.attrtype(name) == :property, doc: doc(type.attrclass(name)) }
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
        resource = resource.prune_parameters(parameters_to_include: [:provider]) if resource.is_a?(Puppet::Resource)
        parameters = resource.respond_to?(:parameters) ? resource.parameters : resource.values
        { reference: "#{request['type_name']}[#{Wire.text(resource.title)}]",
          parameters: parameters.map { |name, value| [name, Wire.encode(value)] } }
      end
    end

    private

    # @rbs (untyped) -> String
    def doc(documented)
      Wire.text(documented.doc).strip.gsub(/^[ \t]+$/, '')
    end
  end
end
