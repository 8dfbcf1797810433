# frozen_string_literal: true

Puppet::Type.newtype(:depot_kit) do
  @doc = 'Makes resources, both built in and of the depot: some before the run, some at its turn.'

  newparam(:name, namevar: true)
  newparam(:parts) { defaultto [] }
  newparam(:list) { desc 'A file that names more parts, and is read at the turn of the kit.' }

  def generate
    Array(self[:parts]).flat_map { |part| resources_for(part) }
  end

  def eval_generate
    self[:list] ? File.read(self[:list]).split.flat_map { |part| resources_for(part) } : []
  end

  def resources_for(part)
    [
      Puppet::Type.type(:file).new(path: "/w/parts/#{part}", content: "of #{name}\n", mode: '0640'),
      Puppet::Type.type(:depot_slot).new(title: "#{name}:#{part}", holds: part)
    ]
  end
end
