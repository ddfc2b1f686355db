//! The clock and the source of randomness, which the model does without.

use crate::error::{Error, Result};
use crate::model::{Id, Time};

pub fn now() -> Time {
    Time::from_timestamp(jiff::Timestamp::now())
}

pub fn random_id() -> Result<Id> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|cause| Error::new(format!("cannot get random bytes: {cause}")))?;
    Ok(Id::from_bits(u128::from_le_bytes(bytes)))
}
