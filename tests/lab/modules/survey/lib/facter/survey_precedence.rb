# frozen_string_literal: true

# An external fact has the weight 10,000, and a core fact 0.
Facter.add(:survey_outweighed) { setcode { 'ruby' } }

Facter.add(:survey_outweighs) do
  has_weight 10_001
  setcode { 'ruby' }
end

Facter.add(:timezone) do
  has_weight 1
  setcode { 'depot time' }
end
