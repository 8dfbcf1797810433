# frozen_string_literal: true

require 'puppet/resource_api'

Puppet::ResourceApi.register_type(
  name: 'depot_account',
  docs: 'An account, written with the Resource API.',
  features: ['canonicalize'],
  attributes: {
    ensure: { type: 'Enum[present, absent]', desc: 'Whether it exists.', default: 'present' },
    name: { type: 'String', desc: 'Its name.', behaviour: :namevar },
    email: { type: 'Optional[String]', desc: 'Kept in lower case.' },
    limit: { type: 'Integer', desc: 'No more than 100.', default: 10 },
    roles: { type: 'Optional[Array[String]]', desc: 'What it may do.' },
    password: { type: 'Optional[Sensitive[String]]', desc: 'Never shown.', behaviour: :parameter },
    home: { type: 'Optional[String]', desc: 'A folder that comes first.', behaviour: :parameter }
  },
  autorequire: { file: '$home' }
)
