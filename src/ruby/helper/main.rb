# frozen_string_literal: true

module Poppet
  # Hands each request to the part that answers it. `src/ruby/request.rs` lists them.
  class Helper
    # @rbs () -> void
    def initialize
      @channel = Channel.new
      @agent = Agent.new(@channel)
    end

    # @rbs () -> void
    def run
      lack = Library.lack
      @channel.tell(reply: { error: lack })
      @channel.serve { |request| answer(request) } unless lack
    end

    private

    # @rbs (Hash[String, untyped]) -> Hash[Symbol, untyped]
    def answer(request)
      { value: dispatch(request['ask'], request), **news }
    rescue SystemExit => e
      reason = Wire.text(e.message)
      @channel.tell(log: { level: :warning, message: reason }) unless reason == 'exit'
      raise
    rescue Exception => e # rubocop:disable Lint/RescueException -- the site's code may raise any
      { error: Wire.text(e.message), is_unprepared: e.is_a?(Turn::Unprepared), **news }
    end

    # @rbs () -> Hash[Symbol, untyped]
    def news
      return {} unless @changes

      { amendments: @changes.take_amendments, removals: @mirror.take_removals,
        ends_run: Puppet::Application.stop_requested? }
    end

    # @rbs (String, Hash[String, untyped]) -> untyped
    def dispatch(name, request)
      case name
      when 'set_up' then configure(request)
      when 'gather_facts' then @facts.gather(request)
      when 'load_puppet' then load_puppet(request['facts'])
      when 'begin_catalog' then begin_catalog
      when 'extend_catalog' then @mirror.extend_with(request).then { nil }
      when 'identify' then Planning.identify(request)
      when 'conclude' then @turn&.conclude || []
      when 'resource' then for_resource(request)
      else part_for(name).public_send(name, request)
      end
    end

    # @rbs (String) -> (Types | Language | Planning | Turn | Agent)
    def part_for(name)
      parts = [Types.new, @language, @planning, @turn, @agent]
      parts.find { |part| part.respond_to?(name) } || raise("Nothing answers the request #{name}")
    end

    # @rbs (Hash[String, untyped]) -> nil
    def configure(setup)
      # A daemon that a provider starts must not be left with a pipe of poppet's.
      is_heard = setup['log_level'] == 'debug'
      [$stdout, $stderr].each { |stream| stream.reopen(File::NULL, 'w') } unless is_heard
      @facts = Facts.new(@channel, setup)
      @library = Library.new(@channel, setup)
      nil
    end

    # @rbs (Hash[String, untyped]) -> nil
    def load_puppet(facts)
      @facts.assume(facts)
      @library.load
      require 'puppet/application'
      Changes.install
      @language = Language.new(facts)
      nil
    end

    # @rbs () -> nil
    def begin_catalog
      @mirror = Mirror.new(@library)
      @changes = Changes.new(@mirror)
      @planning = Planning.new(@mirror, @changes)
      @turn = Turn.new(@mirror, @changes)
      nil
    end

    # @rbs (Hash[String, untyped]) -> untyped
    def for_resource(request)
      entry = @mirror.fetch(request['reference'])
      raise 'Ruby could not make the resource again after its restart' if entry.stub

      resource = entry.resource
      # A generated resource has its noop from poppet.
      resource.noop = true if request['noop']
      @changes.watching(resource) do
        @mirror.finish(entry)
        part_for(request['step']).public_send(request['step'], entry, request)
      end
    end
  end
end

Poppet::Helper.new.run
