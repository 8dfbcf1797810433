AllCops:
  # That of Puppet 7's official packages.
  TargetRubyVersion: 2.7
  NewCops: enable
  SuggestExtensions: false

Layout/LineLength:
  Max: 100

# Their defaults would cut a step of Puppet's into pieces that mean nothing by themselves.
Metrics/AbcSize: { Max: 40 }
Metrics/BlockLength: { Max: 60 }
Metrics/ClassLength: { Max: 150 }
Metrics/CyclomaticComplexity: { Max: 12 }
Metrics/MethodLength: { Max: 20 }
Metrics/PerceivedComplexity: { Max: 12 }

Style/Documentation:
  Exclude: ['tests/**/*']

# The Resource API finds a provider by this spelling.
Style/ClassAndModuleChildren:
  Exclude: ['tests/**/*']
