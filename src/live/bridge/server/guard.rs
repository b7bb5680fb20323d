//! Who may talk to the server. Loopback is not private: other users of the machine reach it, and so does any web page.

use std::net::IpAddr;

use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode, Uri, header};
use subtle::ConstantTimeEq;

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::quoted;

/// A status, and its reason for the person who reads the reply.
pub(super) type Refusal = (StatusCode, &'static str);

/// The secret that opens the bridge and the model. It is neither `Debug` nor `Display`, so it cannot slip into a message.
#[derive(Clone)]
pub(crate) struct Token(String);

/// A site that may connect, spelled as browsers send it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct AllowedOrigin(String);

pub(crate) struct Guard {
    pub token: Token,
    pub origins: Vec<AllowedOrigin>,
}

impl Guard {
    /// Checks Host, which stops DNS rebinding, and Origin. Gives the origin back if it is one allowed by name.
    pub(super) fn check_site(&self, headers: &HeaderMap) -> Result<Option<HeaderValue>, Refusal> {
        let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
        // A proxy such as JupyterHub's passes on the Host that the browser sent to it.
        if !is_loopback(host) && !self.origins.iter().any(|allowed| allowed.has_host(host)) {
            let reason = "this server answers only as 127.0.0.1 or localhost; \
                behind a proxy, start it with --allow-origin and the proxy's address\n";
            return Err((StatusCode::FORBIDDEN, reason));
        }
        let Some(origin) = headers.get(header::ORIGIN) else { return Ok(None) };
        let is = |site: &str| origin.as_bytes().eq_ignore_ascii_case(site.as_bytes());
        if is_loopback(host) && is(&format!("http://{host}")) {
            Ok(None)
        } else if self.origins.iter().any(|allowed| is(&allowed.0)) {
            Ok(Some(origin.clone()))
        } else {
            Err((StatusCode::FORBIDDEN, "this site is not allowed; start the server with --allow-origin\n"))
        }
    }

    pub(super) fn check_token(&self, uri: &Uri) -> Result<(), Refusal> {
        let mut fields = form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
        match fields.find(|(name, _)| name == "token") {
            Some((_, given)) if given.as_bytes().ct_eq(self.token.0.as_bytes()).into() => Ok(()),
            _ => Err((StatusCode::UNAUTHORIZED, "wrong or missing token; open the address that `serve` printed\n")),
        }
    }
}

/// Any port passes, because a forwarded one has another number.
fn is_loopback(host: &str) -> bool {
    let (name, port) = host.rsplit_once(':').filter(|_| !host.ends_with(']')).unwrap_or((host, "80"));
    let address = name.strip_prefix('[').and_then(|name| name.strip_suffix(']')).unwrap_or(name);
    port.parse::<u16>().is_ok()
        && (name.eq_ignore_ascii_case("localhost") || address.parse().is_ok_and(|ip: IpAddr| ip.is_loopback()))
}

impl Token {
    pub(crate) fn random() -> Result<Self> {
        let mut secret = [0; 16];
        getrandom::fill(&mut secret).map_err(|error| {
            Diagnostic::error("no_randomness", format!("the system gives no random token: {error}"))
        })?;
        Ok(Self(format!("{:032x}", u128::from_le_bytes(secret))))
    }

    /// One that the user chose, so that it outlives a restart.
    pub(crate) fn fixed(text: &str) -> Result<Self> {
        let fits_a_url = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        if fits_a_url && (16..=256).contains(&text.len()) {
            return Ok(Self(text.to_owned()));
        }
        Err(Diagnostic::error("weak_token", "a token needs 16 to 256 letters, digits, `-` or `_`")
            .hint("make one with `openssl rand -hex 16`, or unset the variable to get a random one"))
    }

    pub(super) fn reveal(&self) -> &str {
        &self.0
    }
}

impl AllowedOrigin {
    /// Takes any address on the site, since people paste that of a page.
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let site = |uri: Uri| {
            let (scheme, default_port) =
                [("http", 80), ("https", 443)].into_iter().find(|(scheme, _)| uri.scheme_str() == Some(scheme))?;
            let host = uri.authority().map(Authority::host).filter(|host| !host.is_empty() && !host.contains('*'))?;
            let port = uri.port_u16().filter(|&port| port != default_port);
            Some(format!("{scheme}://{host}{}", port.map(|port| format!(":{port}")).unwrap_or_default()))
        };
        text.trim().to_ascii_lowercase().parse().ok().and_then(site).map(Self).ok_or_else(|| {
            Diagnostic::error("usage", format!("{} is not the address of one site", quoted(text)))
                .about("--allow-origin")
                .hint("write it like https://docs.example.org, and repeat the flag for each site")
        })
    }

    fn has_host(&self, host: &str) -> bool {
        let Some((scheme, own)) = self.0.split_once("://") else { return false };
        let default_port = if scheme == "https" { ":443" } else { ":80" };
        host.strip_suffix(default_port).unwrap_or(host).eq_ignore_ascii_case(own)
    }

    pub(super) fn as_str(&self) -> &str {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_names_pass_as_the_host() {
        for host in ["127.0.0.1:6116", "127.0.0.1", "LocalHost:9000", "[::1]:9000", "[::1]"] {
            assert!(is_loopback(host), "{host}");
        }
        for host in ["", "example.org", "127.0.0.1.example.org", "localhost.example.org:80", "0.0.0.0", "localhost:x@y"]
        {
            assert!(!is_loopback(host), "{host}");
        }
    }

    #[test]
    fn a_site_is_spelled_as_browsers_send_it() {
        let site = |text| AllowedOrigin::parse(text).map(|origin| origin.0).ok();
        assert_eq!(site("HTTPS://Docs.Example.org:443/guide/").as_deref(), Some("https://docs.example.org"));
        assert_eq!(site("http://localhost:3000").as_deref(), Some("http://localhost:3000"));
        assert_eq!(
            ["*", "null", "docs.example.org", "https://*.example.org", "file:///a"].map(site),
            [const { None }; 5]
        );
    }
}
