# frozen_string_literal: true

Puppet::Type.type(:depot_crate).provide(:crane) do
  commands crane: '/w/crane'

  def exists?
    File.exist?(resource[:path])
  end

  def create
    crane(resource[:path])
  end
end
