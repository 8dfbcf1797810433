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

    # @rbs (Hash[String, untyped]) -> untyped
    def resolve_deferred(request)
      value = Wire.decode(request['value'])
      Puppet.override(global_scope: compiler.topscope) do
        Wire.encode(Puppet::Pops::Evaluator::DeferredResolver.resolve(value, compiler))
      end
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
