# frozen_string_literal: true

Puppet::Type.newtype(:meddler) do
  @doc = 'Runs any Ruby at each point where a type can reach into the catalog.'
  newparam(:name)
  newparam(:munging) do
    munge { |code| code.tap { resource.instance_eval(code) if Puppet.run_mode.agent? } }
  end
  newparam(:code) { desc 'Run as it generates.' }
  newparam(:checking)
  newparam(:expanding)
  newproperty(:text) do
    # @rbs () -> (String | Symbol)
    def retrieve
      File.exist?(resource[:name]) ? File.read(resource[:name]) : :absent
    end

    # @rbs () -> void
    def sync
      File.write(resource[:name], should)
    end
  end

  # @rbs () -> Array[Puppet::Type]
  def generate
    instance_eval(self[:code].to_s)
    []
  end

  # @rbs () -> void
  def pre_run_check
    instance_eval(self[:checking].to_s)
  end

  # @rbs () -> Array[Puppet::Type]
  def eval_generate
    Array(instance_eval(self[:expanding].to_s))
  end
end
