# frozen_string_literal: true

Puppet::Type.newtype(:depot_crate) do
  @doc = 'A file whose providers each need a program.'

  ensurable
  newparam(:path, namevar: true)
end
