# frozen_string_literal: true

module Poppet
  # What keeps Puppet's library from changing the host during `poppet check`, where noop would not.
  module Restraint
    # A resource's own `noop => false` outweighs the setting.
    module AlwaysNoop
      # @rbs () -> bool
      def noop?
        true
      end
    end

    # Puppet makes its directories, and resets their owners and modes.
    module NoSettingsCatalog
      # @rbs (*Symbol) -> nil
      def use(*); end
    end

    # vcsrepo fetches, and edits git's configuration, while it only looks.
    module NoFetch
      # @rbs (*untyped) -> nil
      def update_references(*); end

      # @rbs (*untyped) -> nil
      def update_safe_directory(*); end
    end

    # Each provider is an object of a class that is made later.
    module Providers
      # @rbs (*untyped) -> void
      def initialize(*)
        extend NoFetch if self.class.resource_type&.name == :vcsrepo
        super
      end
    end

    # @rbs () -> void
    def self.on_puppet
      Puppet::Type.prepend(AlwaysNoop)
      Puppet::Settings.prepend(NoSettingsCatalog)
      Puppet::Provider.prepend(Providers)
      # Or `git status` rewrites the index.
      ENV['GIT_OPTIONAL_LOCKS'] = '0'
    end

    # It caches the facts that facter.conf gives a time to live.
    # @rbs (String) -> void
    def self.on_facter(scratch)
      return unless defined?(LegacyFacter::Util::Config)

      cache = File.join(scratch, "facter-#{Process.pid}")
      LegacyFacter::Util::Config.define_singleton_method(:facts_cache_dir) { cache }
    end
  end
end
