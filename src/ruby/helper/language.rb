# frozen_string_literal: true

module Poppet
  # Puppet's language: its functions and its compiler. Each public method answers a request.
  class Language
    # The types whose sources poppet reads itself.
    WITH_SOURCE = %w[File Concat_fragment Archive].freeze

    # @rbs (Hash[String, untyped]) -> void
    def initialize(facts)
      @facts = facts
    end

    # @rbs (Hash[String, untyped]) -> bool
    def find_function(request)
      loader = Puppet.lookup(:loaders).private_environment_loader
      !loader.load(:function, request['name'].delete_prefix('::')).nil?
    end

    # The result, and the secrets that any function was given on the way to it.
    # @rbs (Hash[String, untyped]) -> Hash[String, untyped]
    def resolve_deferred(request)
      secrets = []
      made = []
      resolver = resolver(secrets, made)
      value = Wire.decode(request['value'])
      result = Puppet.override(global_scope: compiler.topscope) { resolver.resolve(value) }
      { 'result' => Wire.encode(result), 'secrets' => Wire.encode(secrets) }
    rescue StandardError => e
      texts = leaves([secrets, made]).map(&:to_s).reject(&:empty?)
      raise if texts.none? { |text| e.message.b.include?(text.b) }

      raise Puppet::Error, without(texts, e.message)
    end

    # It raises if this host has no such environment.
    # @rbs (Hash[String, untyped]) -> Array[String]
    def list_modules(_request)
      Puppet.lookup(:environments).get!(environment.name)
      environment.modules.map(&:path)
    end

    # The catalog, in the JSON that a server would send.
    # @rbs (Hash[String, untyped]) -> String
    def compile(request)
      Puppet[:code] = request['code'] if request['code']
      own = request['path'] ? environment.override_with(manifest: request['path']) : environment
      loaders = Puppet::Pops::Loaders.new(own, false, false)
      Puppet.override(current_environment: own, loaders: loaders) do
        catalog = catalog_of(node(request['node'], own)).filter(&:virtual?)
        catalog.resources.each { |resource| localize_source(resource) }
        JSON.generate(catalog.to_data_hash, max_nesting: false)
      end
    end

    private

    # It adds what is inside each Sensitive that it hands to a function to `secrets`, and what
    # functions give from then on to `made`.
    # @rbs (Array[untyped], Array[untyped]) -> Puppet::Pops::Evaluator::DeferredResolver
    def resolver(secrets, made)
      note = ->(arguments) { secrets.concat(leaves(arguments).grep(sensitive).map(&:unwrap)) }
      Puppet::Pops::Evaluator::DeferredResolver.new(compiler).tap do |resolver|
        resolver.define_singleton_method(:map_arguments) { |given| super(given).tap(&note) }
        resolver.define_singleton_method(:resolve_future) do |call|
          super(call).tap { |result| made << result unless secrets.empty? }
        end
      end
    end

    # @rbs () -> Class
    def sensitive
      Puppet::Pops::Types::PSensitiveType::Sensitive
    end

    # @rbs (untyped) -> Array[untyped]
    def leaves(value)
      case value
      when Array then value.flat_map { |item| leaves(item) }
      when Hash then leaves(value.values)
      else [value]
      end
    end

    # @rbs (Array[String], String) -> String
    def without(texts, message)
      longest_first = texts.sort_by { |text| -text.bytesize }
      bytes = longest_first.reduce(message.b) { |rest, text| rest.gsub(text.b, '[redacted]') }
      bytes.force_encoding(message.encoding)
    end

    # @rbs (Puppet::Node) -> Puppet::Resource::Catalog
    def catalog_of(node)
      Puppet::Parser::Compiler.compile(node)
    rescue Puppet::Error
      # The compiler has logged why.
      raise 'Nothing was applied, since the manifest did not compile'
    end

    # @rbs () -> Puppet::Node::Environment
    def environment
      Puppet.lookup(:current_environment)
    end

    # @rbs () -> Puppet::Parser::ScriptCompiler
    def compiler
      @compiler ||= Puppet::Parser::ScriptCompiler.new(environment, Puppet[:node_name_value], true)
                                                  .tap { |it| it.topscope.set_facts(@facts) }
    end

    # @rbs (String, Puppet::Node::Environment) -> Puppet::Node
    def node(name, environment)
      facts = Puppet::Node::Facts.new(name, @facts)
      node = Puppet::Node.indirection.find(name, environment: environment, facts: facts)
      raise "Could not find node #{name}" unless node

      node.environment = environment
      node.trusted_data = Puppet::Context::TrustedInformation.local(node).to_h
      node.add_server_facts({})
      node
    end

    # With no server, a module's file is read where it lies.
    # @rbs (Puppet::Resource) -> void
    def localize_source(resource)
      source = resource[:source] if WITH_SOURCE.include?(resource.type)
      return unless source

      resource[:source] = local_path(source)
    end

    # @rbs (untyped) -> untyped
    def local_path(url)
      return url.map { |it| local_path(it) } if url.is_a?(Array)

      name, path = url.match(%r{\Apuppet:///modules/([^/]+)(.*)\z})&.captures if url.is_a?(String)
      return url unless name

      home = environment.module(name)&.path || "#{environment.full_modulepath.first}/#{name}"
      File.join(home, 'files', path)
    end
  end
end
