"""The phone's page: `static` is the page, `view` what it shows, `access` who may use it, and `server` the HTTP."""
