//! Types that only Windows has.

pub mod registry;
