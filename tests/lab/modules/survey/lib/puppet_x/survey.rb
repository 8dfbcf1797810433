# frozen_string_literal: true

module PuppetX
  # A library that a fact finds on the load path.
  module Survey
    def self.rack
      File.read('/w/rack').strip
    end
  end
end
