# frozen_string_literal: true

Puppet::Type.type(:depot_crate).provide(:forklift) do
  commands forklift: '/w/forklift'

  def exists?
    File.exist?(resource[:path])
  end

  def create
    forklift(resource[:path])
  end
end
