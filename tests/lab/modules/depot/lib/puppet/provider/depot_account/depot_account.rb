# frozen_string_literal: true

require 'json'
require 'puppet/resource_api/simple_provider'

# Keeps each account as a file of JSON.
class Puppet::Provider::DepotAccount::DepotAccount < Puppet::ResourceApi::SimpleProvider
  def get(_context)
    Dir['/w/accounts/*'].sort.map do |path|
      account = JSON.parse(File.read(path), symbolize_names: true)
      account.slice(:email, :limit, :roles).merge(name: File.basename(path), ensure: 'present')
    end
  end

  def canonicalize(_context, accounts)
    accounts.each { |account| account[:email] = account[:email].downcase if account[:email] }
  end

  def create(_context, name, should)
    raise 'the limit is too high' if should[:limit] > 100

    account = should.slice(:email, :limit, :roles).merge(password: should[:password]&.unwrap)
    File.write("/w/accounts/#{name}", JSON.generate(account.compact))
  end
  alias update create

  def delete(_context, name)
    File.delete("/w/accounts/#{name}")
  end
end
