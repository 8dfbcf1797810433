# frozen_string_literal: true

Puppet::Functions.create_function(:'vault::export') do
  dispatch :export do
    param 'String', :name
    param 'Sensitive[String]', :secret
  end

  def export(name, secret)
    File.write('/w/calls', "export #{name}\n", mode: 'a')
    ["#{name}=#{secret.unwrap.reverse}"]
  end
end
