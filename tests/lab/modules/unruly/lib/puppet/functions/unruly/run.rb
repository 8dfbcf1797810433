# frozen_string_literal: true

Puppet::Functions.create_function(:'unruly::run') do
  # @rbs (String, untyped) -> untyped
  def run(code, argument = nil)
    @argument = argument
    instance_eval(code)
  end
end
