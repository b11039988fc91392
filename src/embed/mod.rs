//! Tensile's embedded C++ source: files as lists of bytes that register themselves when a program
//! starts.

mod read;
mod write;

pub use read::{Item, read};
pub use write::{Style, is_our_start, write};

const SYMBOL: &str = "TENSILE_EMBED_SYMBOL_NAME";
const HEADER: &str = "Tensile/EmbeddedData.hpp";

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn written(key: Option<String>, name: &str, bytes: &[u8]) -> String {
        let mut text = Vec::new();
        write(
            &mut text,
            &Style {
                key,
                ..Style::default()
            },
            Some((name, bytes)),
            &[(name.into(), bytes.into())],
        )
        .unwrap();
        String::from_utf8(text).unwrap()
    }

    proptest! {
        #![proptest_config(crate::text::seeded(1000))]

        #[test]
        fn what_is_written_is_read_back(
            key in proptest::option::of("[a\"\\\\?/é\n\r\0-9]{0,6}"),
            name in "(?s).{0,8}",
            bytes in prop::collection::vec(any::<u8>(), 0..40),
        ) {
            let items = read(&written(key.clone(), &name, &bytes)).unwrap();
            prop_assert_eq!(items.len(), 2);
            prop_assert_eq!(&items[0].key, &key);
            prop_assert_eq!(&*items[0].bytes, &[&bytes[..], &[0]].concat());
            prop_assert_eq!(&*items[1].bytes, &bytes);
        }

        #[test]
        fn a_cut_off_source_is_refused_and_a_damaged_one_does_not_panic(
            from_end in 0..600_usize,
            damage in "[0x,{}()\"\\\\é<>\n]{0,3}",
        ) {
            let mut text = written(Some("k".into()), "n", &[7; 20]);
            let at = text.len().saturating_sub(from_end + "} // namespace Tensile\n\n".len());
            prop_assert!(read(&text[..at]).is_err());
            text.replace_range(at..=at, &damage);
            prop_assert!(read(&text).map_or(true, |items| items.len() <= 2));
        }
    }
}
