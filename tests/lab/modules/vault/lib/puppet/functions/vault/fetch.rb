# frozen_string_literal: true

# Notes each call, and whether /w/early had been made by then.
Puppet::Functions.create_function(:'vault::fetch') do
  dispatch :fetch do
    param 'String', :key
    optional_param 'Hash', :options
  end

  def fetch(key, options = {})
    File.write('/w/calls', "fetch #{key} #{File.exist?('/w/early')}\n", mode: 'a')
    options.fetch('fallback') { call_function('upcase', key) }
  end
end
