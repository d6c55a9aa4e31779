// A browser sends nothing after "#", and a remote graph cannot list the ids that go on with one.
if (location.hash) location.replace(`${location.pathname}${location.search}%23${location.hash.slice(1)}`);
