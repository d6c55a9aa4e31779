// OpenRefine leaves "#" in an id as it is, and a browser sends nothing after one to the server.
if (location.hash) location.replace(`${location.pathname}${location.search}%23${location.hash.slice(1)}`);
