# frozen_string_literal: true

# render.rb CALLS MODULES: prints what the real Puppet makes of each Deferred value in a JSON file.
require 'json'
require 'puppet'

Puppet.initialize_settings
Puppet::Util::Log.level = :crit
environment = Puppet::Node::Environment.create(:production, [ARGV[1]])
# The same scope as an agent gives its Deferred values.
compiler = Puppet::Parser::ScriptCompiler.new(environment, 'node', true)
compiler.with_context_overrides do
  resolver = Puppet::Pops::Evaluator::DeferredResolver.new(compiler)
  resolver.set_facts_variable(Puppet::Node::Facts.indirection.find(Puppet[:node_name_value]))
  outcomes = JSON.parse(File.read(ARGV[0])).map do |call|
    text = resolver.resolve(Puppet::Pops::Serialization::FromDataConverter.convert(call))
    { text: (text.respond_to?(:unwrap) ? text.unwrap : text).unpack1('H*') }
  rescue StandardError, NoMemoryError => e
    { error: e.message.scrub[0, 300] }
  end
  puts JSON.generate(outcomes)
end
