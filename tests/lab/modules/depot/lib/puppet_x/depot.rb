# frozen_string_literal: true

module PuppetX
  # What the depot's types share.
  module Depot
    # Cases compare the journal, so it shows which calls an agent made, and in what order.
    def self.journal(*words)
      File.write('/w/journal', "#{words.join(' ')}\n", mode: 'a')
    end
  end
end
