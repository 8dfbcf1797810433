# frozen_string_literal: true

module Poppet
  # From a declaration, as poppet sends it, to a resource of Puppet's.
  module Build
    module_function

    # @rbs (Hash[String, untyped], Puppet::Resource::Catalog) -> Puppet::Type
    def resource(data, catalog)
      is_component = data['is_container'] && data['type'] != 'Stage'
      resource = Puppet::Resource.from_data_hash(
        data.slice('type', 'title', 'tags', 'file', 'line', 'parameters')
            .merge('sensitive_parameters' => data['sensitive'],
                   'kind' => is_component ? 'defined_type' : 'compilable_type')
      )
      waiting = is_component ? {} : data['deferred']
      waiting.each { |name, calls| resource[name] = placeholder(name, calls) }
      resource = resource.copy_as_resource
      resource.parameters.transform_values! { |value| without_binary(value) }
      resource.catalog = catalog
      Puppet::Type.type(is_component ? :component : data['type']).new(resource).tap do |built|
        conceal(built, data['concealed']) unless is_component
      end
    end

    # For a resource that is built already. Some types hide more than the parameter itself.
    # @rbs (Puppet::Type, Array[String]) -> void
    def conceal(resource, names)
      resource.send(:set_sensitive_parameters, names.map(&:to_sym)) unless names.empty?
    end

    # Puppet does not validate one of these. poppet sends the value at the resource's turn.
    # @rbs (String, untyped) -> untyped
    def placeholder(name, calls)
      problem = "#{name} is not resolved before its resource's turn; set preprocess_deferred"
      Puppet::Pops::Evaluator::DeferredValue.new(-> { raise problem }).tap do |value|
        value.define_singleton_method(:poppet_calls) { calls }
      end
    end

    # The agent hands a Binary to types as a string.
    # @rbs (untyped) -> untyped
    def without_binary(value)
      case value
      when Puppet::Pops::Types::PBinaryType::Binary then value.binary_buffer
      when Array then value.map { |item| without_binary(item) }
      when Hash then value.transform_values { |inner| without_binary(inner) }
      else value
      end
    end
  end
end
