# frozen_string_literal: true

Puppet::Parser::Functions.newfunction(:vault_legacy, type: :rvalue) do |arguments|
  File.write('/w/calls', "legacy #{arguments.join(' ')}\n", mode: 'a')
  arguments.join('+')
end
