# frozen_string_literal: true

require 'json'

module Poppet
  # Lines of JSON to and from poppet, on descriptors that the site's code knows nothing of.
  class Channel
    SIGNALS = %w[TERM INT HUP].freeze

    # Takes over standard input and output. Ruby makes the copies close on exec.
    # @rbs () -> void
    def initialize
      @pid = Process.pid
      @input = $stdin.dup.binmode
      @output = $stdout.dup.binmode
      @output.sync = true
      @writing = Mutex.new
      $stdin.reopen(File::NULL)
      $stdout.reopen($stderr)
      # A service manager signals every process of the unit, but poppet decides when work stops.
      SIGNALS.each { |signal| trap(signal) { nil } }
      close_in_forks
    end

    # Yields each request, and sends what the block returns.
    # @rbs () { (Hash[String, untyped]) -> Hash[Symbol, untyped] } -> void
    def serve
      requests = Queue.new
      Thread.new { listen(requests) }
      while (line = requests.pop)
        reply = yield JSON.parse(line.force_encoding(Encoding::UTF_8), max_nesting: false)
        # A fork of the site's that returned instead of exiting.
        exit!(0) unless Process.pid == @pid
        @busy = false
        tell(reply: reply)
      end
    end

    # @rbs (Hash[Symbol, untyped]) -> void
    def tell(message)
      return unless Process.pid == @pid

      line = JSON.generate(message, max_nesting: false)
      @writing.synchronize { @output.write(line, "\n") }
    end

    # @rbs () -> void
    def close
      [@input, @output].each(&:close)
      SIGNALS.each { |signal| trap(signal, 'DEFAULT') }
    end

    private

    # The input ends in the middle of a request only if poppet was killed.
    # @rbs (Queue) -> void
    def listen(requests)
      while (line = @input.gets) && line.end_with?("\n")
        @busy = true
        requests << line
      end
      abandon if @busy
      requests.close
    end

    # @rbs () -> bot
    def abandon
      children = Dir.glob('[0-9]*', base: '/proc').map(&:to_i).group_by { |pid| parent_of(pid) }
      family = [@pid]
      family.each { |pid| family.concat(children.fetch(pid, [])) }
      family.drop(1).each do |pid|
        Process.kill('KILL', pid)
      rescue SystemCallError
        next
      end
      exit!(1)
    end

    # @rbs (Integer) -> Integer?
    def parent_of(pid)
      File.binread("/proc/#{pid}/status")[/^PPid:\s*(\d+)/, 1].to_i
    rescue SystemCallError
      nil
    end

    # A daemon that the site's code forks makes no exec. Ruby has this hook from 3.1.
    # @rbs () -> void
    def close_in_forks
      channel = self
      hook = Module.new do
        define_method(:_fork) { super().tap { |pid| channel.close if pid.zero? } }
      end
      Process.singleton_class.prepend(hook)
    end
  end
end
