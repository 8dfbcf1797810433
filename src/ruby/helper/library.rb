# frozen_string_literal: true

module Poppet
  # Puppet's library, set up as the agent would have it. It takes most of a helper's time and
  # memory, and most facts never touch it, so it is loaded at its first use.
  class Library
    # Puppet loads these, and they add methods to classes that exist without them.
    ASSUMED = %w[English set time tmpdir].freeze

    # Why this Ruby will not do, if it will not.
    # @rbs () -> String?
    def self.lack
      missing = %w[puppet facter].find do |name|
        $LOAD_PATH.none? { |directory| File.file?("#{directory}/#{name}.rb") } &&
          !Gem::Specification.find_by_path(name)
      end
      "it does not have the #{missing} library" if missing
    end

    # Those of the settings that Puppet has, as its command line.
    # @rbs (Hash[String, String]) -> Array[String]
    def self.flags(settings)
      known = settings.select { |name, _| Puppet.settings.include?(name) }
      known.flat_map do |name, value|
        next ["--#{name}", value] unless Puppet.settings.boolean?(name)

        value.casecmp?('true') ? "--#{name}" : "--no-#{name}"
      end
    end

    # @rbs (Channel, Hash[String, untyped]) -> void
    def initialize(channel, setup)
      @channel = channel
      @setup = setup
      $LOAD_PATH.unshift(setup['libdir']).concat(setup['module_libraries'])
      Restraint.on_facter(setup['check_scratch']) if setup['check_scratch']
      load_at_first_use
    end

    # False if it was loaded already, or is being loaded.
    # @rbs () -> bool
    def load
      return false if @is_loaded

      @is_loaded = true
      require 'puppet'
      Restraint.on_puppet if @setup['check_scratch']
      read_settings
      forward_logs
      enter_environment
      true
    end

    # @rbs [T] () { () -> T } -> T
    def muted
      was_muted = @is_muted
      @is_muted = true
      yield
    ensure
      @is_muted = was_muted
    end

    # @rbs (Puppet::Util::Log) -> void
    def forward(entry)
      return if @is_muted

      source = Wire.text(entry.source) unless entry.source == 'Puppet'
      @channel.tell(log: { level: entry.level, message: Wire.text(entry.message), source: source,
                           tags: entry.tags.to_a - [entry.level.to_s],
                           file: entry.file, line: Integer(entry.line, exception: false) })
    end

    private

    # Facts also count on the standard libraries that Puppet loads, hence the missing constants.
    # @rbs () -> void
    def load_at_first_use
      library = self
      ASSUMED.each { |feature| require feature }
      Object.autoload(:OpenSSL, 'openssl')
      Object.autoload(:Puppet, 'puppet')
      Object.send(:define_method, :require) do |feature|
        # An autoload counts only if its require says that it loaded something.
        is_new = feature.to_s.match?(%r{\Apuppet(/|\z)}) && library.load
        super(feature) || is_new
      end
      Object.send(:private, :require)
      Module.prepend(Module.new do
        define_method(:const_missing) do |name|
          library.load && const_defined?(name) ? const_get(name) : super(name)
        end
      end)
    end

    # @rbs () -> void
    def read_settings
      mode = Puppet::Util::RunMode[@setup['run_mode'].to_sym]
      settings = Puppet.settings
      settings.initialize_global_settings(Library.flags(@setup['settings']))
      settings.initialize_app_defaults(Puppet::Settings.app_defaults_for_run_mode(mode))
      $LOAD_PATH.concat(Dir.glob('*/lib', base: Puppet[:vendormoduledir]).sort
                           .map { |path| File.join(Puppet[:vendormoduledir], path) })
      Puppet.push_context_global(Puppet.base_context(settings))
      Puppet::Parser::Functions.reset
    end

    # @rbs () -> void
    def forward_logs
      library = self
      Puppet::Util::Log.newdesttype(:poppet) { define_method(:handle) { |it| library.forward(it) } }
      Puppet::Util::Log.level = @setup['log_level'].to_sym
      Puppet::Util::Log.newdestination(:poppet)
      # Puppet has just taken Facter's messages for itself.
      Puppet.runtime[:facter]
      Facts.forward_logs(@channel)
    end

    # @rbs () -> void
    def enter_environment
      name = @setup['environment']
      local = Puppet.lookup(:environments).get(name) if @setup['run_mode'] == 'user'
      Puppet[:default_file_terminus] = 'file_server' if local
      environment = local&.override_from_commandline(Puppet.settings) ||
                    Puppet::Node::Environment.remote(name)
      # A module's types may require its other files.
      environment.each_plugin_directory { |directory| $LOAD_PATH << directory } if local
      context = { current_environment: environment, rich_data: true }
      context.update(@setup['server'].transform_keys(&:to_sym)) if @setup['server']
      Puppet.push_context_global(context)
      loaders = Puppet::Pops::Loaders.new(environment, local.nil?, false)
      Puppet.push_context_global({ loaders: loaders })
    end
  end
end
