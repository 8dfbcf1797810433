# frozen_string_literal: true

module Poppet
  # The Ruby agent itself, for `poppet check`: its own settings, Facter and transaction, with none
  # of poppet's in their place. It takes no lock, runs no hook, and sends and keeps nothing. Each
  # public method answers a request.
  class Agent
    TOLD = %w[certname hostcert hostprivkey server environment preprocess_deferred].freeze

    # @rbs (Channel) -> void
    def initialize(channel)
      @channel = channel
    end

    # Starts as `puppet agent` does, and gives some of its settings.
    # @rbs (Hash[String, untyped]) -> Hash[String, String]
    def become_agent(request)
      # What the site's code prints may be a secret.
      [$stdout, $stderr].each { |stream| stream.reopen(File::NULL, 'w') }
      require 'puppet'
      require 'puppet/application/agent'
      require 'facter'
      @scratch = request['scratch']
      Restraint.on_puppet
      Restraint.on_facter(@scratch)
      read_settings(request['flags'])
      Puppet::SSL::Oids.register_puppet_oids
      TOLD.to_h { |name| [name, Puppet[name.to_sym].to_s] }
    end

    # In the JSON that it would send.
    # @rbs (Hash[String, untyped]) -> String
    def agent_facts(request)
      environment = Puppet::Node::Environment.remote(request['environment'])
      Puppet.push_context({ current_environment: environment, rich_data: true,
                            server: request['server'], serverport: request['serverport'] })
      Puppet.push_context({ loaders: Puppet::Pops::Loaders.new(environment, true) })
      @facts = Puppet::Node::Facts.indirection.find(Puppet[:node_name_value],
                                                    environment: environment)
      @facts.render(:json)
    end

    # What it would do with each resource of a catalog.
    # @rbs (Hash[String, untyped]) -> Hash[Symbol, untyped]
    def agent_noop(request)
      settle_for_noop(request['node'])
      follow_turns
      catalog = decode(request['catalog'])
      edit(catalog.resources, request['edits'])
      Puppet::Pops::Evaluator::DeferredResolver.resolve_and_replace(
        @facts, catalog, Puppet.lookup(:current_environment), *deferral
      )
      report = catalog.to_ral.tap(&:finalize).apply.report
      statuses = report.resource_statuses.values.reject { |it| it.resource_type == 'Whit' }
      { statuses: statuses.map { |status| describe(status) },
        failed_otherwise: Wire.flag(report.resources_failed_to_generate) }
    end

    private

    # @rbs (Hash[String, String]) -> void
    def read_settings(flags)
      Puppet.initialize_settings(Library.flags(flags))
      Puppet::Application::Agent.new.initialize_app_defaults
      Puppet::ApplicationSupport.push_application_context(Puppet.run_mode)
    end

    # Only now, since facts tell of the settings.
    # @rbs (String) -> void
    def settle_for_noop(node)
      { noop: true, ignoreschedules: true, graph: false, show_diff: false, node_name_value: node,
        statefile: File.join(@scratch, 'state.yaml'),
        transactionstorefile: File.join(@scratch, 'transactionstore.yaml') }
        .each { |name, value| Puppet[name] = value }
    end

    # poppet times each turn. A failure must not hide the resources that come after it.
    # @rbs () -> void
    def follow_turns
      channel = @channel
      Puppet::Transaction.prepend(Module.new do
        define_method(:failed_dependencies?) { |_resource| false }
        define_method(:eval_resource) do |resource, *rest|
          channel.tell(step: { file: Wire.text(resource.ref) })
          super(resource, *rest)
        rescue StandardError
          resource_status(resource).failed = true
        end
      end)
    end

    # @rbs (untyped) -> Puppet::Resource::Catalog
    def decode(sent)
      format, text = sent.is_a?(String) ? [:json, sent] : [:pson, Wire.decode(sent).binary_buffer]
      Puppet::Resource::Catalog.convert_from(format, text)
    end

    # @rbs (Array[Puppet::Resource], Array[[Integer, String, String?]]) -> void
    def edit(resources, edits)
      without_noop = resources.each_index.map { |index| [index, 'noop', nil] }
      (edits + without_noop).each do |index, name, value|
        resource = resources.fetch(index)
        next unless resource.include?(name)

        value ? resource[name] = value : resource.delete(name.to_sym)
        resource.sensitive_parameters -= [name.to_sym]
      end
    end

    # Before 7.17 there is no choice.
    # @rbs () -> Array[bool]
    def deferral
      Puppet.settings.include?(:preprocess_deferred) ? [Puppet[:preprocess_deferred]] : []
    end

    # @rbs (Puppet::Resource::Status) -> Hash[Symbol, untyped]
    def describe(status)
      events = status.events.select { |event| event.status == 'noop' && event.property }
      changes = events.to_h do |event|
        [event.property.to_s, event.redacted ? nil : plain(event.desired_value)]
      end
      { resource: Wire.text(status.resource), failed: Wire.flag(status.failed),
        skipped: Wire.flag(status.skipped), changes: changes }
    end

    # Other values are spelled in too many ways to compare.
    # @rbs (untyped) -> String?
    def plain(value)
      Wire.text(value) if value.is_a?(String) || value.is_a?(Symbol)
    end
  end
end
