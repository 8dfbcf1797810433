# frozen_string_literal: true

Puppet::Type.newtype(:unruly) do
  @doc = 'A file in /w whose making runs any Ruby, so that a drill can misbehave.'
  ensurable
  newparam(:name) { desc 'The name of the file.' }
  newparam(:code) { desc 'Ruby to run before the file is made.' }
  newparam(:late) { desc 'Whether the file is made only at the end of the run.' }
  newparam(:fatal) do
    desc 'Ends the agent as soon as it is validated.'
    validate { |_| exit!(7) if Puppet.run_mode.agent? }
  end
  newproperty(:token) { desc 'A secret, which is never found to be wrong.' }

  # @rbs () -> void
  def refresh
    File.write("/w/#{self[:name]}.refreshed", "x\n", mode: 'a')
  end
end
