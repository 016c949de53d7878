//! The order of names with numbers in them.

/// Puts `rank 2` before `Rank 10`, by the length of each number before its digits.
pub fn natural_key(name: &str) -> Vec<u8> {
    let mut key = Vec::new();
    for run in name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        if run[0].is_ascii_digit() {
            key.extend([b'0', run.len().min(255) as u8]);
        }
        key.extend(run.to_ascii_lowercase());
    }
    key
}
