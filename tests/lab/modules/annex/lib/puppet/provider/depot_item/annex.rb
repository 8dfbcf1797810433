# frozen_string_literal: true

ledger = Puppet::Type.type(:depot_item).provider(:ledger)

Puppet::Type.type(:depot_item).provide(:annex, parent: ledger) do
  desc "The depot module's ledger, in another file."

  def self.path
    '/w/annex'
  end
end
