# frozen_string_literal: true

Puppet::Type.newtype(:depot_index) do
  @doc = 'Lists the slots of the catalog as the content of a file resource, and tells an exec.'

  newparam(:path, namevar: true)

  newproperty(:edition) do
    def retrieve
      resource.fill_in
      File.exist?('/w/edition') ? File.read('/w/edition') : :absent
    end

    def sync
      File.write('/w/edition', should)
    end
  end

  autobefore(:file) { self[:path] }

  def initialize(*)
    super
    self[:notify] = [*self[:notify], 'Exec[reindex]'] if catalog&.resource('Exec[reindex]')
  end

  # Before any resource is applied.
  def generate
    catalog.resource(:file, self[:path])[:mode] = '0600'
    []
  end

  # At the turn of the index, when other resources have been generated.
  def fill_in
    slots = catalog.resources.select { |other| other.type == :depot_slot }
    catalog.resource(:file, self[:path])[:content] = slots.map { |slot| "#{slot.name}\n" }.sort.join
  end
end
