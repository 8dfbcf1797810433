# frozen_string_literal: true

module Poppet
  # poppet's reading of facter.conf, in place of Facter's own: the command may have been given
  # another file, and nothing is cached.
  class FactOptions
    # @rbs (Hash[String, untyped]) -> void
    def initialize(options)
      @options = options
      @blocked = Regexp.union(options['blocked'].map { |name| /^#{name}\.|^#{name}$/ })
    end

    # @rbs (LegacyFacter::Util::Loader, Array[String]) -> void
    def impose(loader, directories)
      Facter::Options[:blocked_facts].replace(@options['blocked'])
      Facter::Options.store(block_list: @options['blocks_legacy'] ? ['legacy'] : [], cache: false,
                            custom_dir: [], config_file_custom_dir: [])
      Facter.search(*directories)
      loader.define_singleton_method(:search_path) { directories } unless puppet?
    end

    # @rbs (String) -> bool
    def blocks?(name)
      @blocked.match?(name)
    end

    # @rbs () -> bool
    def puppet?
      @options['with_puppet']
    end
  end

  # Facter, made to answer from the facts that poppet has. The site's code then sees what the server
  # sees, and no external fact runs twice.
  class Facts
    EXTERNAL_WEIGHT = 10_000
    LEVELS = { error: :err, fatal: :err, warn: :warning, info: :info }.freeze

    # @rbs (Channel) -> void
    def self.forward_logs(channel)
      Facter.on_message do |level, message|
        channel.tell(log: { level: LEVELS.fetch(level, :debug), message: Wire.text(message),
                            source: 'Facter' })
      end
    end

    # @rbs (Channel, Hash[String, untyped]) -> void
    def initialize(channel, setup)
      require 'facter'
      raise "Facter #{Facter.version} is too old; poppet needs Facter 4" if Facter.version.to_i < 4

      @channel = channel
      @setup = setup
      @known = {}
      @found = {}
      @skipped = expanded(setup['skipped_facts'])
      @steps = []
      Facts.forward_logs(channel)
      Facter.load_external(false)
      @options = FactOptions.new(setup['facter'])
      @options.impose(loader, setup['fact_directories'])
      hook_lookups
      hook_steps
    end

    # For types and functions, which come after the facts have been gathered.
    # @rbs (Hash[String, untyped]) -> void
    def assume(facts)
      # Code asks for this to know which library it runs on.
      @known = facts.reject { |name, _| name == 'facterversion' }
    end

    # @rbs (Hash[String, untyped]) -> untyped
    def gather(request)
      assume(request['built_in'])
      @is_gathering = true
      @skipped += expanded(request['stood_in_for'])
      facts = self
      Facter.define_singleton_method(:core_value) { |name| facts.built_in(name.to_s) }
      offer(request['stand_ins'], 0, :custom)
      offer(request['external'], EXTERNAL_WEIGHT, :external)
      Wire.encode(sanitize(resolve_all.compact))
    end

    # The block asks Facter itself.
    # @rbs (String) { () -> Facter::ResolvedFact? } -> Facter::ResolvedFact?
    def find(query)
      return if @options.blocks?(query) && !@known.key?(query[/[^.]*/])
      return puppet_version if query == 'puppetversion'

      is_whole_name = @known.key?(query) || defined.key?(query.to_sym)
      name, *keys = is_whole_name ? [query] : query.split('.')
      top = top_level(name.to_s)
      return Facter::ResolvedFact.new(query, dig(top.value, keys)) if top

      @found[query] ||= yield
    end

    # @rbs (String) -> untyped
    def built_in(name)
      @known[name]
    end

    # A provider that has changed the host asks for fresh facts.
    # @rbs () -> void
    def forget
      @found = {}
      return if @is_gathering

      @known = {}
      Facter.load_external(true)
      Facter.search_external([Puppet[:pluginfactdest]])
      Facter.search(*@setup['fact_directories'])
    end

    # poppet times each step, and knows which one to leave out if this process hangs or ends. Facter
    # would let some errors of one step cost the facts of all the others.
    # @rbs (String?, Symbol?) { () -> untyped } -> untyped
    def step(file, fact = nil)
      step = { 'file' => file.to_s, 'fact' => fact&.to_s }
      return if @skipped.include?(expanded([step]).first)

      begin
        @channel.tell(step: @steps.push(step).last)
        yield
      rescue StandardError, ScriptError, SystemStackError => e
        doing = fact ? "resolve #{fact} in" : 'load'
        message = Wire.text("Could not #{doing} #{file}: #{e.message}")
        @channel.tell(log: { level: :err, message: message, source: 'Facter' })
        nil
      ensure
        @steps.pop
        @channel.tell(step: @steps.last)
      end
    end

    private

    # @rbs () -> Facter::ResolvedFact?
    def puppet_version
      Facter::ResolvedFact.new('puppetversion', Puppet.version) if @options.puppet?
    end

    # @rbs () -> Hash[String, untyped]
    def resolve_all
      ENV['POPPET_INSIDE_RUBY_FACTS'] = 'true'
      loader.load_all
      values = {}
      # A fact may add others while it is resolved.
      until (names = defined.keys.map(&:to_s) - values.keys).empty?
        names.each { |name| values[name] = (Facter.value(name) unless @options.blocks?(name)) }
      end
      values
    ensure
      ENV.delete('POPPET_INSIDE_RUBY_FACTS')
    end

    # @rbs (Array[Hash[String, String?]]) -> Array[Hash[String, String?]]
    def expanded(steps)
      steps.map { |step| step.merge('file' => File.expand_path(step['file'])) }
    end

    # @rbs () -> LegacyFacter::Util::Loader
    def loader
      LegacyFacter.collection.internal_loader
    end

    # Facter's own ways to ask would load every file first.
    # @rbs () -> Hash[Symbol, Facter::Util::Fact]
    def defined
      LegacyFacter.collection.instance_variable_get(:@facts)
    end

    # As in Facter, a file of the fact's name comes first, and the other files last.
    # @rbs (String) -> (Facter::Util::Fact | Facter::ResolvedFact)?
    def top_level(name)
      if @is_gathering
        loader.load(name)
        loader.load_all unless defined.key?(name.to_sym) || @known.key?(name)
        return defined[name.to_sym] if defined.key?(name.to_sym)
      end
      Facter::ResolvedFact.new(name, @known[name]) if @known.key?(name)
    end

    # @rbs (untyped, Array[String]) -> untyped
    def dig(value, keys)
      keys.reduce(value) do |inner, key|
        next inner[key] if inner.is_a?(Hash)

        inner[key.to_i] if inner.is_a?(Array) && key.match?(/\A\d+\z/)
      end
    end

    # Puts poppet's facts among the site's, for Facter to choose by weight.
    # @rbs (Hash[String, untyped], Integer, Symbol) -> void
    def offer(facts, weight, type)
      facts.each do |name, value|
        LegacyFacter.add(name, fact_type: type) do
          has_weight weight
          setcode { value }
        end
      end
    end

    # What the Ruby agent sends for a value, but for nil, which the facter command shows as it is.
    # @rbs (untyped) -> untyped
    def sanitize(value)
      case value
      when Hash then value.to_h { |key, inner| [sanitize(key).to_s, sanitize(inner)] }
      when Array then value.map { |item| sanitize(item) }
      when Integer, Float, true, false, nil then value
      else Wire.text(value)
      end
    end

    # @rbs () -> void
    def hook_lookups
      facts = self
      Facter.singleton_class.prepend(Module.new do
        define_method(:fact) { |query| facts.find(query.to_s.downcase) { super(query) } }
        define_method(:value) { |query| fact(query)&.value }
        %i[clear flush reset].each { |name| define_method(name) { super().tap { facts.forget } } }
      end)
    end

    # @rbs () -> void
    def hook_steps
      facts = self
      LegacyFacter::Util::Loader.prepend(Module.new do
        define_method(:kernel_load) { |file| facts.step(file) { super(file) } }
      end)
      Facter::Util::Fact.prepend(Module.new do
        define_method(:value) { facts.step(Array(location).first, name) { super() } }
      end)
    end
  end
end
