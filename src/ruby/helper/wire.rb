# frozen_string_literal: true

module Poppet
  # Values as JSON, in the notation of Puppet's rich data. Symbols stay symbols, since the stored
  # state tells them from strings.
  module Wire
    module_function

    # @rbs (untyped) -> untyped
    def encode(value)
      case value
      when nil, true, false then value
      when String then encode_string(value)
      when Symbol then rich('Symbol', value.to_s)
      when Integer then value.bit_length < 64 ? value : value.to_s
      when Float then value.finite? ? value : value.to_s
      when Array then value.map { |item| encode(item) }
      when Hash then encode_hash(value)
      else encode_object(value)
      end
    end

    # @rbs (untyped) -> untyped
    def decode(data)
      Puppet::Pops::Serialization::FromDataConverter.convert(data)
    end

    # The site's code may give any value for true or false.
    # @rbs (untyped) -> bool
    def flag(value)
      value ? true : false
    end

    # Text for people, in which a stray byte must not cost the message.
    # @rbs (untyped) -> String
    def text(value)
      value.to_s.dup.force_encoding(Encoding::UTF_8).scrub
    end

    # @rbs (String, untyped) -> Hash[String, untyped]
    def rich(type, value)
      { '__ptype' => type, '__pvalue' => value }
    end

    # @rbs (String) -> untyped
    def encode_string(string)
      utf8 = string.dup.force_encoding(Encoding::UTF_8)
      utf8.valid_encoding? ? utf8 : rich('Binary', [string].pack('m0'))
    end

    # @rbs (Hash[untyped, untyped]) -> untyped
    def encode_hash(hash)
      pairs = hash.map { |key, value| [encode(key), encode(value)] }
      is_plain = pairs.all? { |key, _| key.is_a?(String) && key != '__ptype' }
      is_plain ? pairs.to_h : rich('Hash', pairs.flatten(1))
    end

    # @rbs (untyped) -> untyped
    def encode_object(value)
      return value.poppet_calls if value.respond_to?(:poppet_calls)

      case value
      when Puppet::Pops::Types::PSensitiveType::Sensitive
        rich('Sensitive', encode(value.unwrap))
      when Puppet::Provider then value.class.name.to_s
      when Puppet::Resource, Puppet::Type then text(value.ref)
      else
        Puppet::Pops::Serialization::ToDataConverter.convert(
          rich_data?(value) ? value : text(value),
          rich_data: true, local_reference: false, type_by_reference: true
        )
      end
    end

    # @rbs (untyped) -> bool
    def rich_data?(value)
      Puppet::Pops::Types::TypeFactory.rich_data.instance?(value)
    end
  end
end
