//! Reads gzip (RFC 1952) around flate2's DEFLATE. Its own gzip reader would add 16 kB of checksum tables to the page.

use std::io::{self, BufRead, ErrorKind, Read};

use flate2::bufread::DeflateDecoder;

const MAGIC: &[u8] = b"\x1f\x8b\x08";
const HAS_HEADER_CHECKSUM: u8 = 2;
const HAS_EXTRA: u8 = 4;
const HAS_NAME: u8 = 8;
const HAS_COMMENT: u8 = 16;

pub(crate) fn is_gzip(content: &[u8]) -> bool {
    content.starts_with(MAGIC)
}

/// Appends what every member holds, and stops once `content` has `limit` bytes. After an error it has what came before.
pub(crate) fn unpack(gzip: &mut dyn BufRead, limit: u64, content: &mut Vec<u8>) -> io::Result<()> {
    loop {
        skip_header(gzip)?;
        let start = content.len();
        DeflateDecoder::new(&mut *gzip).take(limit.saturating_sub(start as u64)).read_to_end(content)?;
        if content.len() as u64 >= limit {
            return Ok(());
        }
        let member = &content[start..];
        if [read(gzip)?, read(gzip)?].map(u32::from_le_bytes) != [crc32(member), member.len() as u32] {
            return Err(ErrorKind::InvalidData.into());
        }
        if gzip.fill_buf()?.is_empty() {
            return Ok(());
        }
    }
}

fn skip_header(gzip: &mut dyn BufRead) -> io::Result<()> {
    let header: [u8; 10] = read(gzip)?;
    if !is_gzip(&header) {
        return Err(ErrorKind::InvalidData.into());
    }
    let has = |flag: u8| header[3] & flag != 0;
    if has(HAS_EXTRA) {
        let length = u16::from_le_bytes(read(gzip)?);
        gzip.read_exact(&mut vec![0; length.into()])?;
    }
    for _ in [HAS_NAME, HAS_COMMENT].into_iter().filter(|&text| has(text)) {
        gzip.skip_until(0)?;
    }
    if has(HAS_HEADER_CHECKSUM) {
        read::<2>(gzip)?;
    }
    Ok(())
}

fn read<const N: usize>(gzip: &mut dyn BufRead) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    gzip.read_exact(&mut bytes).map(|()| bytes)
}

fn crc32(bytes: &[u8]) -> u32 {
    let shift = |crc: u32, _| (crc >> 1) ^ ((crc & 1) * 0xedb8_8320);
    let table: [u32; 256] = std::array::from_fn(|byte| (0..8).fold(byte as u32, shift));
    !bytes.iter().fold(!0, |crc, &byte| table[usize::from(crc as u8 ^ byte)] ^ (crc >> 8))
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use flate2::{Compression, GzBuilder};

    use super::*;

    fn packed(builder: GzBuilder, content: &[u8]) -> Vec<u8> {
        let mut encoder = builder.write(Vec::new(), Compression::fast());
        encoder.write_all(content).unwrap();
        encoder.finish().unwrap()
    }

    fn unpacked(mut gzip: &[u8], limit: u64) -> Result<Vec<u8>, ErrorKind> {
        let mut content = Vec::new();
        unpack(&mut gzip, limit, &mut content).map(|()| content).map_err(|error| error.kind())
    }

    #[test]
    fn members_with_any_header_are_joined_up_to_the_limit() {
        let described = GzBuilder::new().filename("a.pb").comment("c").extra(vec![0, 1, 2]);
        let gzip = [packed(described, b"one, "), packed(GzBuilder::new(), b"two")].concat();
        assert_eq!(unpacked(&gzip, 100).unwrap(), b"one, two");
        assert_eq!(unpacked(&gzip, 6).unwrap(), b"one, t");
    }

    #[test]
    fn a_cut_and_a_wrong_checksum_are_told_apart() {
        let mut gzip = packed(GzBuilder::new().filename("a"), &b"some text ".repeat(9));
        for cut in 0..gzip.len() {
            assert_eq!(unpacked(&gzip[..cut], 1000), Err(ErrorKind::UnexpectedEof), "cut at {cut}");
        }
        *gzip.iter_mut().nth_back(5).unwrap() ^= 1;
        assert_eq!(unpacked(&gzip, 1000), Err(ErrorKind::InvalidData));
    }
}
